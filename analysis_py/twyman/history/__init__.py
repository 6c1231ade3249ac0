"""What earlier runs mean for this one: results that stand, lost rows and changed plans."""
