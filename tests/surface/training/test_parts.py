# ruff: noqa: E402 - these imports need torch
import pytest

torch = pytest.importorskip("torch")

import torchvision
from safetensors.torch import save_file

from railsense.surface.card import Preprocessing
from railsense.surface.training.fitting.loop import MAX_HARDNESS, MIN_HARDNESS, distillation_loss, draw_epoch
from railsense.surface.training.networks.backbones import Backbone
from railsense.surface.training.networks.network import Network, SpinalHead
from railsense.surface.training.output.calibration import Novelty, fit_temperature
from railsense.surface.training.pictures.augment import augment
from railsense.surface.training.pictures.generator import Generator, adain
from railsense.surface.training.settings import make_settings


@pytest.fixture(autouse=True)
def seeded():
    torch.set_num_threads(1)
    torch.manual_seed(0)


def test_the_distillation_gradient_is_that_of_equation_3():
    student, teacher = torch.tensor([[1.0, -2, 1]], requires_grad=True), torch.tensor([[3.0, -1, -2]])
    distillation_loss(student, teacher, 100).backward()
    assert torch.allclose(student.grad, (student - teacher) / 3, atol=0.02)


def test_the_spinal_head_has_the_papers_widths_and_its_residual_counts():
    head = SpinalHead(2048, 3, residual=True).eval()
    assert [tuple(segment[1].weight.shape) for segment in head.segments] == [(512, 1024), *[(512, 1536)] * 3]
    mean, maximum = torch.randn(2, 1, 2048)
    with_it, without = (head(torch.cat([mean, part], 1)) for part in (maximum, 0 * maximum))
    assert torch.allclose(with_it - without, maximum @ head.out.weight.T, atol=1e-4)


@pytest.mark.parametrize(
    "switches",
    [{"attention": "se", "head": "spinal"}, {"attention": "cbam", "head": "spinal-res"}, {"backbone": "test_vit"}],
)
def test_each_switch_gives_a_network_whose_added_parts_all_learn(switches):
    settings = make_settings("small-sample", **{"backbone": "test_resnet", "pretrained": False, **switches})
    network = Network(settings, 3, Preprocessing())
    torch.nn.functional.cross_entropy(network(torch.rand(4, 3, 224, 96)), torch.tensor([0, 1, 2, 0])).backward()
    assert all(p.grad.abs().sum() > 0 for p in (*network.attention.parameters(), *network.head.parameters()))


def test_googlenet_from_a_file_gives_torchvisions_features(tmp_path):
    published = torchvision.models.GoogLeNet(transform_input=True, init_weights=False).eval()
    save_file(published.state_dict(), tmp_path / "g.safetensors")
    published.fc, images = torch.nn.Identity(), torch.rand(1, 3, 224, 96)
    expected = published(torchvision.transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))(images))
    (features,) = Backbone("googlenet", tmp_path / "g.safetensors", (224, 96), pretrained=True).eval()(images)
    assert (features.mean((2, 3)) - expected).abs().max() < 1e-3 * expected.abs().max()


def test_adain_gives_each_channel_the_styles_mean_and_deviation():
    scale, shift = torch.rand(2, 2, 4) + 0.5
    styled = adain(7 * torch.randn(2, 4, 16, 16) + 3, scale, shift)
    assert torch.allclose(styled.mean((2, 3)), shift, atol=1e-4)
    assert torch.allclose(styled.std((2, 3), correction=0), scale, atol=1e-3)


def test_every_layer_of_the_generator_takes_noise():
    generator = Generator(2, 224, 96)
    made = generator(torch.tensor([0, 1]))
    made.square().sum().backward()
    assert made.shape == (2, 3, 112, 48) and all(layer.noise.grad.abs().sum() > 0 for layer in generator.layers)


def test_each_kind_of_augmentation_changes_only_its_own_aspect():
    flat, ramp = torch.full((16, 3, 64, 32), 0.5), torch.linspace(0, 1, 64).view(64, 1).expand(16, 3, 64, 32)

    def upright(kind, whole_frame):
        varied = augment(ramp, kind, whole_frame=whole_frame)
        return bool((varied[:, :, :8].mean((1, 2, 3)) < varied[:, :, -8:].mean((1, 2, 3))).all())

    assert torch.allclose(augment(flat, "geometric", whole_frame=False), flat)
    assert not torch.allclose(augment(flat, "pixel", whole_frame=False), flat, atol=0.02)
    assert upright("pixel", False) and upright("geometric", True) and not upright("geometric", False)


def test_shadows_are_uneven_and_keep_the_mean_brightness():
    lit = augment(torch.full((64, 3, 64, 32), 0.5), "shadows", whole_frame=False)
    assert (lit.mean((1, 2, 3)) - 0.5).abs().max() < 0.025
    assert 0.1 < (lit.std((1, 2, 3)) > 0.02).float().mean() < 0.6


def test_a_share_of_an_epoch_favours_hard_pictures_and_repeats_none():
    hardness = torch.where(torch.arange(1000) < 100, MAX_HARDNESS, MIN_HARDNESS)
    drawn = draw_epoch(hardness, 0.25, 250)
    assert len(drawn.unique()) == 250 and (drawn < 100).sum() > 90
    assert (drawn[125:] < 100).sum() > 30  # shuffled: the hard ones do not all come first
    assert draw_epoch(hardness, 1, 1000).sort().values.tolist() == list(range(1000))


def test_temperature_scaling_recovers_a_known_overconfidence():
    logits = 2 * torch.randn(5000, 4)
    labels = torch.multinomial(logits.softmax(1), 1)[:, 0]
    assert fit_temperature(3 * logits, labels) == pytest.approx(3, rel=0.08)


def test_a_few_right_answers_do_not_calibrate_to_certainty():
    labels = torch.arange(6) % 2
    logits = 8.0 * torch.nn.functional.one_hot(labels)
    assert 0.85 < (logits / fit_temperature(logits, labels)).softmax(1).max() < 0.97


def test_novelty_forgives_the_directions_in_which_training_pictures_vary():
    centre, usual, unusual = 10 * torch.eye(32)[:3]
    embeddings = centre + 0.1 * torch.randn(400, 1) * usual + 0.05 * torch.randn(400, 32)
    novelty = Novelty(embeddings, torch.zeros(400, dtype=torch.long))
    assert novelty(embeddings).mean() == pytest.approx(1, abs=0.1)
    along, across = novelty(torch.stack([centre + 0.15 * usual, centre + 0.15 * unusual]))
    assert along < 1 and across > 4
