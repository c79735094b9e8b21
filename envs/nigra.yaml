# For `--sdm conda`. The usual route is `make setup`.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - antspyx==0.6.1
      - beautifulsoup4==4.15.0
      - cattrs==26.2.1
      - dcm2niix==1.0.20260724
      - jinja2==3.1.6
      - lightgbm==4.7.0
      - mapalign==0.3.0
      - matplotlib==3.11.2
      - neuroCombat==0.2.12
      - nibabel==5.5.0
      - nilearn==0.13.1
      - numba==0.68.1
      - numpy==2.4.6
      - pandas==3.1.2
      - pyarrow==27.0.0
      - pydicom==3.0.2
      - python-calamine==0.12.0
      - pyyaml==6.0.5
      - scikit-learn==1.9.1
      - scipy==1.15.3
      - statsmodels==0.15.0
      - torch==2.13.0
      - xgboost-cpu==3.2.0
