"""Works out what a project file leaves unsaid, from the other files of the repository."""
