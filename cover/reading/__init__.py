"""A bounded reading of a rule's text, against the names and descriptions of the fields.

It never sees the check. So code decides only where two independent translations of the text agree.

    words -> measures -> statements -> facts (bounds, flags, values, form) -> accounting, presumptions -> logic
"""
