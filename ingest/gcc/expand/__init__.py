"""Expands iterators, ``define_subst`` and the like, as read-rtl.cc and gensupport.cc do."""
