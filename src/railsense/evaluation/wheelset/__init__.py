"""How well axle twist tells the class of adhesion."""
