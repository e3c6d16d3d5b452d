"""Trigonometric and hyperbolic functions."""

import numpy as np

from mo.opset.bases import RealFunction


class Sin(RealFunction):
    evaluate = np.sin
    is_approximated = True
    magnifies_errors = True


class Cos(RealFunction):
    evaluate = np.cos
    is_approximated = True
    magnifies_errors = True


class Tan(RealFunction):
    evaluate = np.tan
    magnifies_errors = True


class Asin(RealFunction):
    evaluate = np.arcsin


class Acos(RealFunction):
    evaluate = np.arccos


class Atan(RealFunction):
    evaluate = np.arctan


class Sinh(RealFunction):
    evaluate = np.sinh


class Cosh(RealFunction):
    evaluate = np.cosh


class Tanh(RealFunction):
    evaluate = np.tanh
    is_approximated = True


class Asinh(RealFunction):
    evaluate = np.arcsinh


class Acosh(RealFunction):
    evaluate = np.arccosh


class Atanh(RealFunction):
    evaluate = np.arctanh
