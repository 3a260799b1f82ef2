"""Expected failures. Each message is one line that names the cause and, where there is one, the remedy."""


class MacrovizError(Exception):
    """Something that the user can mend. The command line and the window show its message and no traceback."""


class AudioError(MacrovizError):
    """A file, array, device or stream cannot be read or played."""


class ModelError(MacrovizError):
    """A model file cannot be used."""


class OutputError(MacrovizError):
    """A result cannot be written or sent, or a journal cannot be read."""


class TrainingError(MacrovizError):
    """A folder cannot be trained or evaluated on."""
