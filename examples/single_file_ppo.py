"""PPO in one file and with no library but torch, in the manner of CleanRL.

python examples/single_file_ppo.py doom|moba STEPS
"""

import sys

import numpy as np
import torch
from games import make_envs, print_returns
from torch import nn

game, steps = sys.argv[1], int(float(sys.argv[2]))
ENVS, ROLLOUT, EPOCHS, MINIBATCHES, GAMMA, LAMBDA, CLIP = 64, 32, 3, 4, 0.99, 0.95, 0.2
torch.manual_seed(0)
envs = make_envs(game, ENVS)
sizes = envs.single_action_space.nvec.tolist()


def network(outputs: int) -> nn.Module:
    first = nn.Linear(envs.single_observation_space.shape[0], 64)
    return nn.Sequential(first, nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs))


actor, critic = network(sum(sizes)), network(1)
optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], 1e-3)


def act(
    seen: torch.Tensor, masks: torch.Tensor, actions: torch.Tensor | None = None
) -> tuple[torch.Tensor, torch.Tensor]:
    """A choice for each head, drawn unless given, and its log probability."""
    heads = [part.log_softmax(1) for part in actor(seen).masked_fill(~masks, -60).split(sizes, 1)]
    if actions is None:
        actions = torch.cat([head.exp().multinomial(1) for head in heads], 1)
    return actions, sum(head.gather(1, actions[:, [n]])[:, 0] for n, head in enumerate(heads))


seen = torch.from_numpy(envs.reset(seed=0)[0])
earned, returns = np.zeros(ENVS), []
for _ in range(-(-steps // (ENVS * ROLLOUT))):
    rows = []
    with torch.no_grad():
        for _ in range(ROLLOUT):
            masks = torch.from_numpy(envs.action_masks())
            actions, log_probs = act(seen, masks)
            following, rewards, terminated, truncated, info = envs.step(actions.numpy())
            ended = terminated | truncated
            earned += rewards
            returns += earned[ended].tolist()
            earned[ended] = 0
            # Doom hides its clock, so a value replaces the time-out's -1. A draw is a true end.
            for slot in np.flatnonzero(truncated & (game == "doom")):
                last = torch.from_numpy(info["final_obs"][slot])
                rewards[slot] += 1 + GAMMA * critic(last).item()
            rows.append(
                (seen, masks, actions, log_probs, torch.tensor(rewards), torch.tensor(ended))
            )
            seen = torch.from_numpy(following)
        views, masks, actions, log_probs, rewards, ends = map(torch.stack, zip(*rows, strict=True))
        values = critic(torch.cat([views, seen[None]]))[..., 0]
        gains = rewards.float() + GAMMA * ~ends * values[1:] - values[:-1]
        for t in reversed(range(ROLLOUT - 1)):
            gains[t] += GAMMA * LAMBDA * ~ends[t] * gains[t + 1]
        targets, gains = gains + values[:-1], (gains - gains.mean()) / (gains.std() + 1e-8)
    data = [part.flatten(0, 1) for part in (views, masks, actions, log_probs, gains, targets)]
    for _ in range(EPOCHS):
        for chosen in torch.randperm(ENVS * ROLLOUT).chunk(MINIBATCHES):
            views, masks, actions, log_probs, gains, targets = (part[chosen] for part in data)
            ratios = (act(views, masks, actions)[1] - log_probs).exp()
            gain = torch.minimum(ratios * gains, ratios.clamp(1 - CLIP, 1 + CLIP) * gains).mean()
            optimizer.zero_grad()
            ((critic(views)[:, 0] - targets).square().mean() - gain).backward()
            optimizer.step()
print_returns(returns)
