"""An optimization step on a GPU, replayed as a CUDA graph. Needs only torch."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from nigra.datscan.vae.network import Architecture, compute_kl_divergence, sample_latents
from nigra.datscan.vae.trainer import Trainer

# Ampere: the first GPUs with bfloat16 tensor cores.
_BFLOAT16_CAPABILITY = (8, 0)


@dataclass(frozen=True)
class _Capture:
    """The graph of one optimization step, and the tensors that it reads and writes."""

    graph: torch.cuda.CUDAGraph
    crops: Tensor
    noise: Tensor
    losses: Tensor


class GpuTrainer(Trainer):
    """Runs `paper` in bfloat16 through `gpu_layers`; `striatum` is limited by kernel launches."""

    def __init__(self, architecture: Architecture, latent_count: int, seed: int) -> None:
        super().__init__(architecture, latent_count, seed, "cuda")
        # With autotuned cuDNN kernels, a resumed training would not equal an uninterrupted one.
        torch.backends.cudnn.deterministic = True
        torch.backends.cuda.matmul.fp32_precision = "tf32"
        has_bfloat16 = torch.cuda.get_device_capability() >= _BFLOAT16_CAPABILITY
        self._uses_kernels = has_bfloat16 and not architecture.is_standardized
        self._captures: dict[int, _Capture] = {}

    def train_batch(self, crops: Tensor, noise: Tensor) -> Tensor:
        """See `Trainer.train_batch`. The first step of each batch size captures its graph."""
        if len(crops) not in self._captures:
            self._captures[len(crops)] = self._capture_graph(crops.clone(), noise.clone())
        capture = self._captures[len(crops)]
        capture.crops.copy_(crops)
        capture.noise.copy_(noise)
        capture.graph.replay()
        return capture.losses.clone()

    def compute_losses(self, crops: Tensor) -> Tensor:
        """See `Trainer.compute_losses`."""
        return self._evaluate_batch(crops)

    def _capture_graph(self, crops: Tensor, noise: Tensor) -> _Capture:
        # Kernels are compiled and selected in a first pass, which cannot be captured.
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            self._compute_gradients(crops, noise)
        with torch.cuda.graph(graph, stream=stream):
            losses = self._compute_gradients(crops, noise)
            self.optimizer.update_parameters()
        return _Capture(graph, crops, noise, losses)

    def _compute_gradients(self, crops: Tensor, noise: Tensor) -> Tensor:
        encoder, decoder = self.encoder, self.decoder
        self.model.zero_grad()
        images = encoder.preprocess_crops(crops)
        if self._uses_kernels:
            # Imported here, because torch ships Triton only in its Linux CUDA builds.
            from nigra.datscan.vae.gpu_layers import compute_features, compute_squared_error

            features = compute_features(encoder.convolutions, images, torch.bfloat16)
            mean, log_variance = encoder.compute_posterior(features)
            expanded = decoder.expand(sample_latents(mean, log_variance, noise))
            error = compute_squared_error(decoder.convolutions, expanded, images, torch.bfloat16)
        else:
            mean, log_variance = encoder(images)
            reconstruction = decoder(sample_latents(mean, log_variance, noise))
            error = nn.functional.mse_loss(reconstruction, images, reduction="sum")
        total_divergence = compute_kl_divergence(mean, log_variance).sum()
        (error + self.kl_weight * total_divergence).backward()
        return torch.stack([error, total_divergence]).detach()
