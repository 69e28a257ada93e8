import numpy as np
import pytest
import torch

from skiplab import plots
from skiplab.basics.errors import SkiplabError


def test_each_arrow_is_the_velocity_at_its_place():
    points = torch.tensor([[1.0, 0.0], [0.0, -2.0]])
    picture = plots.velocity_field(lambda at: at.flip(1) * torch.tensor([-1, 1]), {"turn": points})
    arrows = picture.figure.axes[0].collections[0]
    assert np.allclose(arrows.U, -arrows.Y) and np.allclose(arrows.V, arrows.X)
    assert arrows.X.max() >= 2


def test_points_in_space_are_drawn_by_their_label():
    points = torch.arange(9.0).view(3, 3)
    zeros, ones = plots.points_in_space({"lifted": points}, [0, 1, 0]).figure.axes[0].lines
    assert np.array_equal(np.transpose(zeros.get_data_3d()), points[[0, 2]])
    assert np.array_equal(np.transpose(ones.get_data_3d()), points[[1]])
    with pytest.raises(SkiplabError, match="the points"):
        plots.points_in_space({"flat": points[:, :2]}, [0, 1, 0])
