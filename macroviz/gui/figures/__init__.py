"""Figures for print, with scales: PNG, SVG or PDF, light or dark whatever the window's theme."""
