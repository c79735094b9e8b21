import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nigra.datscan.vae.cpu_layers import apply_convolutions
from nigra.datscan.vae.network import DownsampleConv3d, UpsampleConv3d


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize(("fine_channels", "coarse_channels"), [(1, 16), (16, 32), (32, 48)])
@given(st.integers(1, 3), st.tuples(*[st.integers(1, 7)] * 3), st.booleans())
def test_apply_convolutions_matches_torch_in_outputs_and_gradients(
    is_transposed, fine_channels, coarse_channels, scan_count, sides, is_channels_last
):
    torch.manual_seed(0)
    if is_transposed:
        layer, shape = UpsampleConv3d(coarse_channels, fine_channels), (coarse_channels, *sides)
    else:
        layer = DownsampleConv3d(fine_channels, coarse_channels)
        shape = (fine_channels, *(2 * side for side in sides))
    # Small integers make every sum exact, so no ReLU can differ by rounding.
    for parameter in layer.parameters():
        parameter.data.random_(-3, 4)
    images = torch.randint(-3, 4, (scan_count, *shape)).float()
    if is_channels_last:
        images = images.to(memory_format=torch.channels_last_3d)
        layer.to(memory_format=torch.channels_last_3d)
    inputs = [images.requires_grad_(), *layer.parameters()]
    outputs = apply_convolutions(torch.nn.Sequential(layer), images), layer(images)
    output_gradient = torch.randint(-3, 4, outputs[1].shape).float()
    actual, expected = (
        [output, *torch.autograd.grad(output, inputs, output_gradient)] for output in outputs
    )
    torch.testing.assert_close(actual, expected, atol=0, rtol=0)


def test_apply_convolutions_rejects_channel_count_that_is_no_multiple_of_16():
    with pytest.raises(ValueError, match="multiple of 16"):
        apply_convolutions(torch.nn.Sequential(UpsampleConv3d(16, 8)), torch.ones(1, 16, 2, 2, 2))
