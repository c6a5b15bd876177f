import numpy as np
import pytest

from railsense.core.errors import InputError
from railsense.evaluation.wheelset.cases import AT_THE_LIMIT, GENTLE, keep_labels, twist_only
from railsense.evaluation.wheelset.methods import shuffled
from railsense.sim.wheelset.runs import simulate_runs
from railsense.sim.wheelset.scenario import Encoders
from railsense.wheelset.classes import CLASSES, UNLABELLED
from railsense.wheelset.features import compressed, features
from railsense.wheelset.judge import NO_CLASS, Judge
from railsense.wheelset.model import NEVER, load_model
from railsense.wheelset.training import validation
from railsense.wheelset.training.job import train
from railsense.wheelset.windows import Windows

# One friction under every label, and a zero error that tells each run from the others.
LEAKY = AT_THE_LIMIT._replace(only_class=5, encoders=Encoders(offset_rad=1e-3))


@pytest.fixture(scope="module")
def model(few_labels):
    return train(twist_only(few_labels), "spectral", "test")


def test_fifty_labels_are_enough_at_the_limit(model, at_limit):
    assert np.mean(Judge(model).answer(at_limit).label == at_limit.label) >= 0.984
    assert model.card.scores["torque_only"] is None


def test_running_that_it_never_saw_is_unknown(model):
    assert np.mean(Judge(model).answer(simulate_runs(GENTLE, 70, 5, 2003)[0]).label == NO_CLASS) >= 0.9


def test_the_null_control_scores_chance_and_gives_no_class():
    model = train(keep_labels(simulate_runs(LEAKY, 70, 6, 2004)[0], 140, 0), "spectral", "test")
    other = simulate_runs(LEAKY, 700, 1, 2005)[0]
    assert np.mean(model.network.logits(features(other.twist_rad)).argmax(axis=1) == other.label) <= 1 / 7 + 0.03
    assert model.card.scores["null_control"] <= 1 / 7 + 0.03
    assert model.card.limits.confidence == NEVER
    assert set(Judge(model).answer(other).names) == {"unknown"}


def test_with_one_run_a_class_the_null_control_shows_the_leak():
    scores = train(keep_labels(shuffled(LEAKY, 2006)[1], 70, 0), "spectral", "test").card.scores
    assert scores["single_run"] == list(CLASSES)
    assert scores["null_control"] > 0.5


def test_no_run_is_in_two_folds(few_labels):
    split = validation.split_by_run(few_labels, 5, 0)
    assert len(set(zip(few_labels.run, split.fold, strict=True))) == len(set(few_labels.run))
    assert len(set(split.fold)) == 5 and not split.single_run


def test_a_class_without_labels_is_not_taken_for_a_better_one(few_labels, at_limit):
    model = train(
        few_labels._replace(label=np.where(few_labels.label > 3, UNLABELLED, few_labels.label)), "spectral", ""
    )
    answers = Judge(model).answer(at_limit)
    assert set(answers.label[at_limit.label > 3]) == {NO_CLASS}
    assert np.mean((answers.label == at_limit.label)[at_limit.label <= 3]) > 0.95


def test_two_classes_are_enough(at_limit):
    two = at_limit.take(np.isin(at_limit.label, (2, 6)))
    assert Judge(train(two, "spectral", "")).answer(two).label.tolist() == two.label.tolist()


def test_identical_windows_teach_nothing():
    windows = Windows.of(np.zeros((28, 100)), np.arange(28).astype(str), np.arange(28) % 7)
    assert set(Judge(train(windows, "spectral", "")).answer(windows).names) == {"unknown"}


@pytest.mark.parametrize(("labels", "cause"), [([], "no labels"), ([2] * 20, "two classes"), ([1, 2], "too few")])
def test_too_few_labels_are_refused(at_limit, labels, cause):
    label = np.array(labels + [UNLABELLED] * (at_limit.size - len(labels)))
    with pytest.raises(InputError, match=f"x.csv: .*{cause}"):
        train(at_limit._replace(label=label), "spectral", "x.csv")


def test_the_threshold_is_where_answers_stop_being_right():
    confidence = np.linspace(1, 0.5, 1000)
    assert validation.confidence_threshold(confidence, confidence > 0.8) == pytest.approx(0.79, abs=0.005)


@pytest.mark.parametrize("method", ["sgan", "cnn", "mlp"])
def test_the_papers_networks_learn_and_run_without_torch(method, few_labels, at_limit, tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    from railsense.wheelset.training import networks

    export, inputs = networks._Training.export, compressed(at_limit.twist_rad)

    def checked(self, net):
        network = export(self, net)
        own = net.eval()(torch.tensor((inputs[:, None] - self._mean) / self._scale).float()).detach().numpy()
        assert network.logits(inputs) - self._absent == pytest.approx(own, abs=1e-3)
        return network

    monkeypatch.setattr(networks._Training, "export", checked)
    monkeypatch.setattr(networks, "MAX_EPOCHS", 2)
    train(few_labels, method, "test").save(tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert np.mean(model.logits(at_limit.twist_rad, None).argmax(axis=1) == at_limit.label) > 0.3
    assert len(Judge(model).answer(at_limit).label) == at_limit.size
