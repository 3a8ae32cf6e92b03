"""The paper's study, on any labelled predicates: can models tell what code may enforce?"""
