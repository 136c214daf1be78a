"""Converts expanded forms to records, with the checks of genattrtab.cc and genautomata.cc."""
