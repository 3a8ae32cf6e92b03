"""A bounded reading of a rule's text, against the names and descriptions of the fields.

A check only says what to look for. Every number, comparator, negation and connective of a reading comes from the text.

    what it speaks of:  words -> measures -> statements -> anchors
                        (clocks, bounds, relations, values, tools with lookalikes, forms, flags)
    how that is joined: skeletons -> frames (with cases) -> demands (duties, permissions) -> sequels (with overrides)
    failing that:       scopes, for a `when`
    the doubts:         judgments, omissions, accounting (with presumptions), descriptions, doubts
"""
