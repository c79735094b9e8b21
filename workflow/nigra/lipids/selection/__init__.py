"""Feature selection of lipid classes and species."""
