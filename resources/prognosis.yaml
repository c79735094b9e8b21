# For nigra/prognosis/.

# Names that suggest an outcome or the length of follow-up. They match a column's lower-case words, separated by
# spaces. Such a column predicts only if data.feature_columns lists it.
outcome_names: '(.* )?((age|time|days?|months?|years?)?(dem|dementia|demented|death|dead|died|deceased|event|conver(ted|ter|sion))(age|time|days?|months?|years?)?|alive|surviv\w*|mortality|censor\w*|cens|outcome|endpoint|drop ?out|withdr\w+|pheno ?conver\w+|progress(ed|or)|futime|follow ?up|ever|final|last|latest)( .*)?|(vital |fu )?status( \d+)?|(n|num|number|total)( of)? visits'

# The highest value of a forecast, where it is below the highest value that the import accepts.
maximum: {moca: 30}
