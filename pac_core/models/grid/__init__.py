"""Co-clustering of id columns, to predict a number or a class: model (4.1)."""
