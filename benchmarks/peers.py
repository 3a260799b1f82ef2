"""The peers' share of the job: the frame features that each has, at 16 kHz and with no model, or beats and key.

python benchmarks/peers.py essentia|essentia-beats|librosa FILE
"""

import sys

RATE = 16_000
PART_S = 300


def essentia_file(path: str) -> None:
    """Streaming mode, with the fastest resampler."""
    import essentia
    import essentia.streaming as es

    loader = es.MonoLoader(filename=path, sampleRate=RATE, resampleQuality=4)
    pool = essentia.Pool()

    def spectrum_of(size: int, hop: int) -> tuple[object, object]:
        cutter, window, spectrum = es.FrameCutter(frameSize=size, hopSize=hop), es.Windowing(), es.Spectrum(size=size)
        loader.audio >> cutter.signal
        cutter.frame >> window.frame >> spectrum.frame
        return cutter.frame, spectrum.spectrum

    frames, short = spectrum_of(320, 160)
    _, long = spectrum_of(2048, 800)
    peaks = es.SpectralPeaks(sampleRate=RATE, maxPeaks=24, minFrequency=30, maxFrequency=7200)
    long >> peaks.spectrum
    mfcc = es.MFCC(inputSize=161, sampleRate=RATE, highFrequencyBound=7200, numberCoefficients=14)
    single = [(frames, es.ZeroCrossingRate()), (frames, es.RMS()), (short, mfcc)]
    single += [
        (short, kind()) for kind in (es.Centroid, es.CentralMoments, es.RollOff, es.Flatness, es.Flux, es.Entropy)
    ]
    for source, algorithm in single:
        source >> getattr(algorithm, algorithm.inputNames()[0])
    paired = [es.Dissonance(), es.HPCP(sampleRate=RATE)]
    for algorithm in paired:
        peaks.frequencies >> algorithm.frequencies
        peaks.magnitudes >> algorithm.magnitudes
    for algorithm in [algorithm for _, algorithm in single] + paired:
        for name in algorithm.outputNames():
            getattr(algorithm, name) >> (None if name == "bands" else (pool, f"{algorithm.name()}.{name}"))
    essentia.run(loader)


def essentia_beats_and_key(path: str) -> None:
    """With the quicker of its two beat trackers, which needs 44.1 kHz. A long file is taken in parts, like tracks."""
    import essentia.standard as es

    rate = 44_100
    samples = es.MonoLoader(filename=path, sampleRate=rate, resampleQuality=4)()
    for start in range(0, len(samples) - rate, PART_S * rate):  # A last scrap under a second has no beats to find.
        part = samples[start : start + PART_S * rate]
        es.RhythmExtractor2013(method="degara")(part)
        es.KeyExtractor()(part)


def librosa_features(samples: object) -> list[object]:
    import librosa
    from librosa import feature

    short = abs(librosa.stft(samples, n_fft=320, hop_length=160))
    long = abs(librosa.stft(samples, n_fft=2048, hop_length=800))
    mel = librosa.power_to_db(feature.melspectrogram(S=short**2, sr=RATE, n_mels=40, fmax=7200))
    onsets = librosa.onset.onset_strength(S=mel)
    return [
        feature.zero_crossing_rate(samples, frame_length=320, hop_length=160),
        feature.rms(S=short, frame_length=320),
        feature.spectral_centroid(S=short, sr=RATE),
        feature.spectral_bandwidth(S=short, sr=RATE),
        feature.spectral_rolloff(S=short, sr=RATE),
        feature.spectral_flatness(S=short),
        feature.mfcc(S=mel, n_mfcc=14),
        feature.chroma_stft(S=long**2, sr=RATE, tuning=0),
        feature.tempo(onset_envelope=onsets, sr=RATE, hop_length=160, ac_size=3),
    ]


def librosa_file(path: str) -> None:
    import librosa

    librosa_features(librosa.load(path, sr=RATE)[0])


if __name__ == "__main__":
    peers = {"essentia": essentia_file, "essentia-beats": essentia_beats_and_key, "librosa": librosa_file}
    peers[sys.argv[1]](sys.argv[2])
