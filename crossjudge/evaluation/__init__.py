"""Measuring a panel on labelled cases."""
