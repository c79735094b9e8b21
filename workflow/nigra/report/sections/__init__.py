"""The template context and figures of each analysis. `registry` lists the sections."""
