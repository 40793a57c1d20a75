"""The command's name for each estimator."""

MODELS = {
    "regressor": "CoClusterRegressor",
    "ensemble": "CoClusterEnsemble",
    "recommender": "CoClusterRecommender",
    "classifier": "CoClusterClassifier",
    "tree": "ClusterTreeClassifier",
    "density": "CoClusterDensity",
    "tree-density": "ClusterTreeDensity",
    "graph": "GraphClustering",
}
