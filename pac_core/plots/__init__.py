"""Figures. Each function returns a Matplotlib `Figure`, and none needs a screen."""
