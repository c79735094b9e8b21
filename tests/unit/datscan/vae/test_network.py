import torch

from nigra.datscan.vae.network import ARCHITECTURES, Decoder, Encoder
from tests.unit.datscan.vae.reference_vae import ReferenceVae


def test_paper_architecture_has_the_published_layer_sizes():
    with torch.device("meta"):
        encoder = Encoder(ARCHITECTURES["paper"], 20)
        parameters = [*encoder.parameters(), *Decoder(encoder).parameters()]
        expected = [tensor.shape for tensor in ReferenceVae(encoder.architecture, 20).parameters()]
    assert [tensor.shape for tensor in parameters] == expected
    padded = encoder.preprocess_crops(torch.zeros(1, 91, 109, 91))
    assert (encoder.hidden.in_features, padded.shape) == (73728, (1, 1, 96, 128, 96))
