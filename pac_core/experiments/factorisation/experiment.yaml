title: Factorisation

settings:
  matrix:
    description: The matrix whose entries are hidden, or null.
    kind: matrix
    default: yeast
    demo: generated-matrix
  ratings:
    description: The ratings whose users or items have attributes, or null.
    kind: ratings with attributes
    default: ml-100k
    demo: generated-ratings

captions:
  factorisation: >-
    Error on a hidden fifth of a matrix's entries. The peers' ranks are tuned by validation, and
    their time is that of the last fit alone.
  shared_clusterings: >-
    Error for viewers with few training ratings, when the clusterings are fitted to ratings alone
    and when they are shared with the viewers' attributes and the films' genres.
