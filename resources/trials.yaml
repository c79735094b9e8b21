# For nigra/prognosis/trials/.

# The scores and items that rise or fall as the disease worsens. The patterns match a name in lower case, without
# punctuation. Any other endpoint is taken to worsen in the direction of the cohort's trend.
rising: 'updrs(\d|total)(on)?|np\d\w+|(hoehnyahr|nhy|pigd|tremor)(on)?|gds|stai(state|trait)|quip|rbdsq|ess|scopaaut|ledd'
falling: 'moca|mmse|schwabengland|hvlt\w+|benton|lns|fluency(animals)?|sdmt|upsit'
