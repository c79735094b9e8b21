# The files that morphometry downloads, with MD5 checksums where their publishers give one.
downloads:
  # Release 2.0 of TemplateFlow's template.
  tpl-MNI152NLin2009cAsym_res-1_T1w.nii.gz:
    url: https://templateflow.s3.amazonaws.com/tpl-MNI152NLin2009cAsym/tpl-MNI152NLin2009cAsym_res-1_T1w.nii.gz
    md5: 87b65c9aba86ccfbc54cca8da4e5d880
  tpl-MNI152NLin2009cAsym_res-1_desc-brain_mask.nii.gz:
    url: https://templateflow.s3.amazonaws.com/tpl-MNI152NLin2009cAsym/tpl-MNI152NLin2009cAsym_res-1_desc-brain_mask.nii.gz
    md5: dc727a2781ca720df0385f9501ace07d
  tpl-MNI152NLin2009cAsym_seg-aseg_res-1_dseg.nii.gz:
    url: https://templateflow.s3.amazonaws.com/tpl-MNI152NLin2009cAsym/tpl-MNI152NLin2009cAsym_seg-aseg_res-1_dseg.nii.gz
    md5: e3340831bceadd15ce6ccd56dd167af3
  atl-cammoun2012.tar.gz:
    url: https://files.osf.io/v1/resources/udpv8/providers/osfstorage/67326efaee12e85a3662f7c6
    md5: 7cc281d6916baf78bb53b12806d28454
  atl-pauli2018.tar.gz:
    url: https://files.osf.io/v1/resources/udpv8/providers/osfstorage/6732834503ad88c31bb2f1c7
    md5: 214a9c4381919c00af1f0b97ea9f8ed7
  # NeuroVault's record gives the file's URL, and no checksum.
  pd-ica.nii.gz:
    record: https://neurovault.org/api/images/12551/

# Case-insensitive file name patterns, for the downloads and for data.atlases.
files:
  brain: '2009casym_res-0?1_desc-brain_t1w\.nii'
  head: '2009casym_res-0?1_t1w\.nii'
  mask: '2009casym_res-0?1_desc-brain_mask\.nii'
  # nilearn's file. It is the template only in a directory without 2009c.
  symmetric_brain: '^mni_icbm152_t1_tal_nlin_sym_09a_converted\.nii'
  # Not that of another template in a TemplateFlow home.
  aseg: '^(?!tpl-(?!mni152nlin2009casym_)).*aseg(_res-\d+)?_dseg\.nii'
  cerebellum: '^reference-regions.*\.nii'
  desikan: 'desikan.*\.nii'
  desikan_table: 'desikan.*\.[ct]sv'
  cammoun033: 'cammoun.*(res-|scale)033.*\.nii'
  cammoun060: 'cammoun.*(res-|scale)060.*\.nii'
  cammoun125: 'cammoun.*(res-|scale)125.*\.nii'
  cammoun250: 'cammoun.*(res-|scale)250.*\.nii'
  cammoun500: 'cammoun.*(res-|scale)500.*\.nii'
  cammoun_table: 'cammoun.*info\.[ct]sv'
  deterministic: '(pauli|cit168).*(deterministic|dseg)\.nii'
  probabilistic: '(pauli|cit168).*(probabilistic|probseg)\.nii'
  nuclei_table: '(pauli|cit168).*\.[ct]sv'
  pd_ica: 'pd.?ica.*\.nii'

# FreeSurfer's labels in each zone of the brain. Any other label is cerebrum.
aseg:
  deep: [9, 10, 11, 12, 13, 26, 28, 48, 49, 50, 51, 52, 58, 60]
  brainstem: [16]
  cerebellum: [7, 8, 46, 47]

# The zones where no atlas gives them: ellipsoids, as in dat_regions.yaml.
zones:
  cerebellum: [[20, -61, -38, 36, 30, 25], [0, -56, -22, 16, 18, 17]]
  brainstem: [[0, -26, -33, 18, 16, 19], [0, -24, -12, 17, 13, 13], [0, -38, -58, 12, 13, 22]]
  deep: [[12, -18, 7, 13, 18, 11], [22, -1, 0, 11, 20, 13], [13, 14, 6, 8, 13, 15], [15, -3, 20, 6, 15, 7], [10, -12, -8, 14, 12, 8]]
