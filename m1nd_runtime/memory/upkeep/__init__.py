"""Work on a store as a whole: archiving, repairs, conflicts and erasing."""
