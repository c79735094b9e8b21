"""The image quality of T1 scans: its measures, their limits, and outliers in a cohort."""
