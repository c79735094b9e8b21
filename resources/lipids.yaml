# Patterns for the names and cells of lipid tables. Their column names are in columns.yaml,
# and the layouts of instruments' exports in lipid_exports.yaml.
# In a workbook, the sheet whose name has this pattern is read, and otherwise the largest.
lipid_sheet: speciesconc
sample_sheet: clinic|sampleinfo|meta|pheno|demog

# Patterns on whole names and cells.
below_detection: '<.*|≤.*|n[./]?[dfq]\.?|b?lo[dq]|blq|bdl|lloq|not (detected|found)|below.*'
not_a_sample: '(.*[\W_])?((t|b|p|pb|pool(ed)?)?qc|[a-z]*blank|blk|pool(ed)?|nist|srm)([\W_\d].*)?'
annotation: 'm/?z|rt|retention.*|(exact )?mass|(average|precursor) (m/?z|rt).*|mean|median|average|sd|cv|lo[dq]|ri|cas|kegg|hmdb|pubchem|chemspider|(\w+[ _])?pathway.*|calc ?m[/.]?z|charge'
standard: '(?!.*(resolvin|prostaglandin|vitamin) D\d$)(d\d+-.*|.*(\(d\d+[)-]|:\d-?d[3-9](?![\d:])|\[2\]H\d|-d\d+\)?$|[\s_(]d[3-9]\)?$|(\b|_)(istd|is)(\b|_)|[\d)]\+?(?-i:D)[3-9]\b).*|dffa.*)'
# Lipids that have no chain in their name.
chainless: 'fc|(free )?cholesterol|cholesterol sul(f|ph)ate|cholestanol|(beta-|β-|7-dehydro)?(chole|desmo|lano|latho|campe|sito|stigma|zymo)sterol|\w*sphing(os|an)ine.*|psychosine|s1p|sa1p|co ?q ?\d+|ubiquinone.*'
# Lipids without a chain that belong to a class. Abbreviations such as CA, TCA and PGI2 are ambiguous.
trivial_classes:
  FA: '((alpha|gamma|α|γ|dihomo|cis|trans)[ -]?)*(capr[oy]?l?|laur|myrist(ole)?|palmit(ole|elaid)?|margar|stear(idon)?|ole|elaid|vaccen|linolen?|arachid(on)?|adren|behen|eruc|lignocer|nervon|(do|tri|tetra|penta|hexa|hepta|octa|nona)deca?(an|en|(di|tri|tetra)en)o|(e?i|do|tri|tetra|hexa)cosa?(an|en|(di|tri|tetra|penta|hexa)en)o)(ic acid|ate)'
  Oxylipins: '[\d(±][\w,()±-]*[ -](?-i:(Di|Tri|oxo|Oxo|Ep|Hp|H|K)-?H?(ETE|ETrE|EPE|ODE|OTrE|OME|DoHE|DHA|DPE|DPA|ET)|EET|DHET)|(\d[\w,()-]*[ -])?(?-i:PG[BDEFJ]|TXB|LT[B-E]|LX[AB]|Rv[DE])\d(a|α|alpha)?|(prostaglandin|thromboxane|leukotriene|lipoxin|resolvin|protectin|maresin) [A-J]?\d(a|α| ?alpha)?'
  Bile acids: '(glyco|tauro)?-?(alpha-|beta-|omega-)?(cheno|urso|hyo|litho|muri|iso)?(deoxy)?chol(ic acid|ate)|(?-i:[GT]?(CD|UD|HD)CA|[GT][DL]CA)'
  Oxysterols: '\d[\w,()-]*[ -]?((di)?hydroxy|keto|oxo|epoxy|OH)[ -]?cholesterol'
not_a_lipid: 'order|injection.*|age|bmi|class|label|volume|weight|rt|mz'

# Dialects in which the class is not the text before the chain. The first match applies.
class_rules:
  # Acylcarnitines: C5-DC (C6-OH) and C6 (C4:1-DC) in Biocrates, palmitoylcarnitine (C16) in Metabolon.
  - {class: CAR, pattern: 'C\d\d?(:\d)?((-(OH|DC|M))+( ?\(C.*\))?| ?\(C\d.*\))|.*yl-?(L-)?carnitine\b.*|C\d\d?(:\d)?(-\w+)* carnitine|.*\wcarnitine.* \(C\d.*'}
  # LIPID MAPS writes a lysophospholipid with an empty position: PC(16:0/0:0).
  - {class: 'LP\1', pattern: 'P([ACEGIS]) ?\(?(0:0/\d.*|(?:[OP]-)?\d[^/|]*/0:0\)?)'}
  # MS-DIAL. The O of AHexCer (O-16:0) marks an ester.
  - {class: AHexCer, pattern: 'AHexCer\b.*\d:\d.*'}
  - {class: PEp, pattern: 'PE O-\d[^|]*\|PE P-\d.*'}
  # Biocrates.
  - {class: PC, pattern: 'phosphatidylcholine diacyl C\d.*'}
  - {class: PCe, pattern: 'phosphatidylcholine acyl-alkyl C\d.*'}
  - {class: LPC, pattern: 'lysophosphatidylcholine acyl C\d.*'}
  - {class: PC, pattern: 'PC[ ._]aa[ ._]C\d.*'}
  - {class: PCe, pattern: 'PC[ ._]ae[ ._]C\d.*'}
  - {class: LPC, pattern: 'lysoPC[ ._]a[ ._]C\d.*'}
  - {class: SM(OH), pattern: 'SM[ ._(]+OH[ ._)]+C\d.*'}
  - {class: SM, pattern: 'SM[ ._]C\d.*|.*[\s-]\w*sphingomyelin.*\d:\d.*'}
  # Metabolon: 1-palmitoyl-2-oleoyl-GPC (16:0/18:1) is a PC, and 1-palmitoyl-GPC (16:0) an LPC.
  - {class: 'P\1', pattern: '.*-GP([ACEGIS])\b.*\d:\d+/.*'}
  - {class: 'LP\1', pattern: '.*-GP([ACEGIS])\b.*\d:\d.*'}
  - {class: LPC, pattern: '[12]-\w+oyl-?glycerophosphocholine\*?( \(\d+:\d\w*\)\*?)?'}
  - {class: LPE, pattern: '[12]-\w+oyl-?glycerophosphoethanolamine\*?( \(\d+:\d\w*\)\*?)?'}
  - {class: LPI, pattern: '[12]-\w+oyl-?glycerophosphoinositol\*?( \(\d+:\d\w*\)\*?)?'}
  - {class: DG, pattern: '.*oyl-?glycerol.*\d:\d+/.*'}
  - {class: MG, pattern: '.*oyl-?glycerol.*\d:\d.*'}
  - {class: LacCer, pattern: 'lactosyl[\s-].*\(d\d+:\d+/.*'}
  - {class: HexCer, pattern: 'glycosyl[\s-].*\(d\d+:\d+/.*'}
  - {class: Cer, pattern: 'N-.*oyl\)?-\w*sphing\w+ ?\(d\d+:\d+(\(\w+\))?/.*'}
  # Fatty acids by their trivial names, as in oleate (18:1n9), or with an omega position.
  - {class: FA, pattern: '(?!.*(phosph|sulf|sulph|yl ))[^(]*(\(.*\)-?)?[^(]*(ate|ic acid)\*? ?[(\[].*\b[aiC]?\d\d?:\d.*|C?\d\d?:\d+ ?\(?[nwω]-?\d.*|C\d\d?:0'}
# A chain alone, whose class depends on whether the table has a name that only acylcarnitines take.
bare_acyl: 'C\d\d?(:[1-9])?'
acylcarnitine_evidence: 'C(0|2|1[02468])|C\d\d?(:\d)?(-(OH|DC|M)| ?\(C\d).*'
# If a table uses several names of one class, they become the first.
class_synonyms:
  - [CAR, AC, AcCa, ACar, acylcarnitine, carnitine]
  - [FA, FFA]
  - [TG, TAG, triacylglycerol]
  - [DG, DAG, diacylglycerol]
  - [MG, MAG]
  - [LPC, lysoPC]
  - [LPE, lysoPE]
  - [SM, sphingomyelin]
  - [Cer, ceramide]

# PPMI's long tables: of several units, the first of these is read.
long_units: [adjusted_area_ratio]
