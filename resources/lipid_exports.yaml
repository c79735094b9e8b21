# The layouts of lipid exports, for nigra/cohorts/lipids/exports/. Species names are in lipids.yaml.
# Unless stated, a pattern matches a whole header without its case, spaces and punctuation.
#   header: a row is the format's header if each pattern matches one of its cells
#   name, sample_name, quantities: in order of preference

biocrates:
  header: [sampleidentification|samplebarcode]
  sample_name: [sampleidentification, samplebarcode]
  quantities: ['.*concentration.*', '.*']
  # These match the text as it is written.
  row_label: '(Class|LOD|LLOQ|ULOQ|LOQ|Bio ID|HMDB|ChEBI|Units?|Analytical|Threshold|Metabolite)\b.*'
  undetected_status: '< ?(LOD|threshold)|smaller zero|invalid|missing( measurement)?|no intercept'
  derived_class: 'indicator|\bratios?\b|\bsums?\b'
  derived_name: ' [/+] |^ratio\b|^sum of\b'
  # The lipid classes whose analytes may have no chain in their names, such as DHA and GCA.
  lipid_classes: {fatty acids: FA, bile acids: Bile acids}

msdial:
  header: [metabolitename, alignmentid|averagertmin|averagemz]
  annotations: 'alignmentid|average(rtmin|mz|ri|mobility|ccs)|quantmass|metabolitename|adduct.*|postcurationresult|fill|msms.*|reference.*|formula|ontology|inchikey|smiles|annotationtag.*|msilevel|\w+(matched|similarity|dotproduct)|dotproduct|comment|mann?uallymodified.*|isotopetracking.*|matchedpeaks.*|fragmentpresence|totalscore|snaverage|spectrumreferencefilename|(ms1isotopic|ei)spectrum'
  # These are cells as they are written.
  statistics: [Average, Stdev]
  copy_separators: [Lipid IS]

lipidsearch:
  annotations: [name, adduct, lipid_class, rejected]
  name: [lipidion, lipidid, lipidmolec, lipidname, lipidgroup]
  adduct: ['adduct(ion)?']
  lipid_class: ['class(key)?']
  rejected: ['rej(ect(ed)?)?']
  quantities: [conc, meanconc, normarea, mainarea, area, meanarea, originalarea, orgmeanarea, grouparea,
    normheight, mainheight, height, meanheight, originalheight, orgmeanheight, groupheight]

metabolon:
  header: ['biochemical(name)?|chemicalname|metaboliteid', '(super)?pathway|compid|chemid']
  name: ['biochemical(name)?', chemicalname, metaboliteid]
  pathway: [superpathway, pathway]
  subpathway: [subpathway]
  # This is searched for in the pathway.
  lipid_pathway: lipid
  annotations: '.*(pathway|sortorder).*|biochemical(name)?|(chemical|plot)name|(metabolite|comp|chem|chemical|lib|chrolibentry)id|platform|type|ri|mass|cas|pubchem|chemspider|kegg|(group)?hmdb(id)?|inchikey|smiles'
  sample_name: [samplename, parentsamplename, clientidentifier, sampleid]
  max_sample_header_row: 5
  # Worksheets. Imputed values come last, and logarithms are never chosen.
  quantities: ['(lipid)?speciesconc.*', 'batchnorm(alized)?(data)?', '(?!.*(imp|log)).*norm.*', origscale, peakarea.*, '(?!.*(imp|log)).*', '(?!.*log).*']

skyline:
  annotations: [name, adduct, isotope_label]
  name: [moleculename, molecule, peptide, peptidesequence, peptidename, precursorionname, precursorname]
  adduct: [precursoradduct]
  isotope_label: isotopelabeltype
  sample: replicate(name)?|filename
  quantities: [calculatedconcentration, normalizedarea, totalarea, area, totalarea(fragment|ms1), maxheight, height]
  # The suffixes of pivoted columns, as they are written.
  measures: 'Calculated.Concentration|((Normalized|Total|Background).)?Area(.(Normalized|Ratio|Fragment|MS1))?|(Max.)?Height'

long:
  # Besides the names in columns.yaml, and Skyline's.
  species: ['(lipid|metabolite|analyte|compound|component|species|feature)(name|id)?', lipidmolec, name, variable, item]
  sample: [replicatename, samples, sampleidentification, parentsamplename, replicate, filename]
  quantities: ['calculatedconc(entration)?', '(final)?conc(entration)?([numpμ]?m|[numpμ]?(mol|g).*)?', amount, 'normali[sz]ed(area|intensity|abundance|value)',
    arearatio, totalarea, '(peak)?area', 'totalarea(fragment|ms1)', abundance, intensity, '(max|peak)?height', response, value, level]
  adduct: '(precursor)?adduct(type|ion)?|polarity|ionmode'
  # The columns that distinguish the features of one species, and the injections of one sample.
  feature_keys: '(precursor|product)(mz|charge|adduct)|adduct(type|ion)?|polarity|ionmode|fragmention|transition|isotopelabeltype'
  record_keys: 'replicate(name|number)?|injection(number)?|sampletype|time|day|week|material|matrix|tissue'
  # These never describe a sample, even where they are constant.
  measurement: 'protein(name)?|moleculelist(name)?|lipidclass|units?|.*retentiontime|rt|background|peakrank|.*(area|fwhm|masserror).*'

# The remaining patterns match whole cells or field names as they are written, in any letter case.

# Sample annotations that may differ between the replicates of a sample.
technical_field: '(.*[\W_])?(plate|well|batch|run|injection|analytical|acquired|measurement|submission|bar ?code|box|lot|file|replicate|rep|assay|volume|amount|key|position|platform|lc.?column|neg|pos|polar)([\W_].*)?|op|org\W+info|sample.?(id|number)|raw_file_name.*'
# A field that states the type of each injection, and its values for anything but a study sample.
type_field: '((sample|file|injection)[\W_]?)?type'
excluded_type: '.*(qc|quality.?control|blank|standard|calib|zero sample|solvent|pool|reference|suitability).*|std.*'
# A value of any other field, or a sample's name, that marks the same.
excluded_label: '((pool(ed)?|total|study|extraction|process|method|solvent)[\W_]*)?(t?qc|quality.?control|blank|pool(ed)?|nist)([\W_]*(samples?|pool(ed)?|level|plasma|qc))?[\W_\d]*'
excluded_name: '(std|standard|istd|solvent)([\W_]*(mix|level))?[\W_]*\d?'
# Fields that identify the participant, besides those in columns.yaml.
participant_field: 'subject.or.animal.id|source sample'
# Fields by which a clinical table may name the samples.
alias_field: '(client|source).?(identifier|sample(.?id)?)|sample.?(key|id|name|number|description|bar.?code)|assay|(raw.)?file.?name|replicate.?name'
# Text in place of a value.
above_range: '> ?ULOQ'
unmeasured: 'np|ndef|tag|#\w+[/!?\d]*|∞|[+-]?inf(inity)?|smaller zero|invalid|incomplete|missing measurement|no (intercept|peak|root)|istd out of range'
unidentified: '|null|(.*: ?)?(unknown|unidentified|RIKEN)\b.*|X ?- ?\d{4,}'
