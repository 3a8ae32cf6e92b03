"""A bounded reading of a rule's text, against the names and descriptions of the fields.

A check only says what to look for. Every number, comparator, negation and connective of a reading comes from the text.

    words -> measures -> statements -> anchors (bounds, relations, values, forms, flags) -> negations, roles -> moods
    and then the doubts: judgments, omissions, accounting (with presumptions), conflicts
"""
