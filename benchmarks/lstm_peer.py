"""Othman's LSTM as a researcher would write it with pandas and Keras.

As a script, it runs leave-one-subject-out on a BIDS study's EDA at 50 Hz: python -m benchmarks.lstm_peer STUDY OUT.csv
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd


def keras_lstm(features, optimizer=None, **compile_options):
    import keras

    model = keras.Sequential(
        [
            keras.Input((10, features)),
            keras.layers.LSTM(4, activation="relu", return_sequences=True),
            keras.layers.Flatten(),
            keras.layers.Dense(128, "relu"),
            keras.layers.Dense(2, "softmax"),
        ]
    )
    optimizer = optimizer or keras.optimizers.Adam(global_clipnorm=1.0)
    model.compile(optimizer, "sparse_categorical_crossentropy", **compile_options)
    return model


def pandas_descriptor(samples):
    """From a DataFrame at 25 Hz, with a column per channel."""
    second = np.arange(len(samples)) // 25
    first = samples.groupby(second).diff()
    parts = []
    for trace in (samples, first, first.groupby(second).diff()):
        groups = trace.groupby(second)
        parts += [groups.min(), groups.max(), groups.mean(), groups.std(ddof=0)]
    return pd.concat(parts, axis=1)


def read_windows(path):
    eda = pd.read_csv(path, header=None).iloc[:, :1]
    eda = eda.iloc[: len(eda) // 50 * 50]
    rows = pandas_descriptor(eda.groupby(np.arange(len(eda)) // 2).mean())
    rows = ((rows - rows.expanding().mean()) / rows.expanding().std(ddof=0)).fillna(0).to_numpy(np.float32)
    name = path.name.partition("_recording")[0]
    events = pd.read_csv(path.with_name(f"{name}_events.tsv"), sep="\t")
    time_s = np.arange(10, len(rows) + 1)
    since_s = time_s[:, None] - 3.5 - events["onset"].to_numpy()
    truth = ((since_s >= 0) & (since_s < events["duration"].to_numpy())).any(axis=1).astype(int)
    table = pd.DataFrame({"subject": name.partition("_")[0], "recording": name, "time_s": time_s, "truth": truth})
    return rows[time_s[:, None] + np.arange(-10, 0)], table


def leave_one_out(study, out):
    import keras

    windows, tables = zip(*map(read_windows, sorted(study.rglob("*eda_physio.tsv.gz"))), strict=True)
    x, table = np.concatenate(windows), pd.concat(tables, ignore_index=True)
    y, people, rng = table["truth"].to_numpy(), table["subject"].unique(), np.random.default_rng(0)
    for person in people:
        others = [other for other in people if other != person]
        test = (table["subject"] == person).to_numpy()
        held = table["subject"].isin(rng.permutation(others)[: round(0.15 * len(others))]).to_numpy()
        train = ~test & ~held
        rate = keras.optimizers.schedules.CosineDecay(5e-3, 20 * -(-train.sum() // 512))
        model = keras_lstm(12, keras.optimizers.AdamW(rate, weight_decay=0.2, global_clipnorm=1.0))
        stop = keras.callbacks.EarlyStopping(patience=8, restore_best_weights=True)
        model.fit(x[train], y[train], 512, 20, verbose=0, validation_data=(x[held], y[held]), callbacks=[stop])
        table.loc[test, "estimate"] = model.predict(x[test], batch_size=512, verbose=0)[:, 1]
    table.to_csv(out, index=False)


if __name__ == "__main__":
    leave_one_out(Path(sys.argv[1]), Path(sys.argv[2]))
