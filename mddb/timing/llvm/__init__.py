"""LLVM's two timing models, itineraries and machine models, and what they share."""
