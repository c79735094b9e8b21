"""Registration of T1 scans to a subject template and to MNI space."""
