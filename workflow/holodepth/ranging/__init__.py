"""Where along z the scene is: its one best distance, and the interval that holds it."""
