"""From forms as written to forms as GCC sees them (read-rtl.cc and gensupport.cc)."""
