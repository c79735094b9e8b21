"""Image processing: conversion to BIDS, DaT-SPECT preprocessing and T1 morphometry."""
