"""PDBP, from a DMR query export or an AMP-PD release."""
