"""What the rules work out about a source, where that is long or shared by several of them."""
