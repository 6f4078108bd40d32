from .beats import detect_beats as detect_beats
