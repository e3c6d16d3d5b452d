"""Trigonometric and hyperbolic functions."""

import numpy as np

from mo.opset.bases import Unary


class Sin(Unary):
    evaluate = np.sin
    is_approximated = True
    magnifies_errors = True


class Cos(Unary):
    evaluate = np.cos
    is_approximated = True
    magnifies_errors = True


class Tan(Unary):
    evaluate = np.tan
    magnifies_errors = True


class Asin(Unary):
    evaluate = np.arcsin


class Acos(Unary):
    evaluate = np.arccos


class Atan(Unary):
    evaluate = np.arctan


class Sinh(Unary):
    evaluate = np.sinh


class Cosh(Unary):
    evaluate = np.cosh


class Tanh(Unary):
    evaluate = np.tanh
    is_approximated = True


class Asinh(Unary):
    evaluate = np.arcsinh


class Acosh(Unary):
    evaluate = np.arccosh


class Atanh(Unary):
    evaluate = np.arctanh
