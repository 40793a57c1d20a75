title: Diagrams

captions:
  figure_2_1: >-
    Our version of Figure 2.1: four ways to pose a learning problem. Only (a) and (d) start from a
    task, which is what a bound needs.
  figure_2_2: >-
    Our version of Figure 2.2: a matrix cut into a grid by hard clusters of its rows and of its
    columns.
  figure_4_1: >-
    Our version of Figure 4.1: the graphs of predictor (4.1) and density (4.15) in two dimensions.
    Shaded variables are observed.
  figure_4_2: >-
    Our version of Figure 4.2: four rows can be put in two named clusters of sizes 1 and 3 in 4
    ways, and of sizes 2 and 2 in 6, so the unbalanced partition is cheaper to describe.
  figure_5_1: >-
    Our version of Figure 5.1: four variables clustered in two levels, for prediction and for a
    density. Shaded variables are observed.
  figure_5_2: >-
    Our version of Figure 5.2: the tree of Figure 5.1 over eight imaginary amino acids, read two at
    a time.
  figure_5_3: >-
    Our version of Figure 5.3: model (5.6) as a directed tree. Joining each node's parents and
    dropping the arrows gives Figure 5.1.a.
  figure_8_1: >-
    Our version of Figure 8.1: in (8.2) the two inputs and the label depend on each other only
    through Z.
