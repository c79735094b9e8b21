# Regions in MNI millimetres, for the right side; the left is its mirror image. Each is a union of
# ellipsoids, as center x, y, z and semi-axes x, y, z.
caudate:
  - [13, 17, 4, 7, 9, 13]
  - [14, 7, 14, 6, 9, 8]
  - [16, -4, 21, 4, 10, 5]
anterior_putamen:
  - [22, 12, -2, 7, 9, 11]
  - [26, 4, 2, 6, 8, 12]
posterior_putamen:
  - [28, -4, 2, 5, 8, 12]
  - [30, -12, 1, 4, 8, 10]
# These two are also intersected with the template's brain.
occipital:
  - [0, -82, 6, 56, 28, 26]
  - [18, -58, -3, 16, 18, 10]
cerebellum:
  - [18, -62, -38, 34, 27, 23]
