"""The old names of a phase's two ends, for `run_after` and `run_before`."""

from mo.passes.steps import Finish, Start

FrontStart = PreMiddleStart = MiddleStart = BackStart = Start
FrontFinish = MiddleFinish = PostMiddleStart = BackFinish = Finish
