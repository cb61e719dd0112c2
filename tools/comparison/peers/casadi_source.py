"""Has CasADi write the quadrotor of benchmarks/models/dynamics.hpp as C, into the given folder.

The Jacobians stay sparse, and common subexpressions are merged, which is CasADi at its best.
"""

import importlib
import sys
from typing import Any

casadi: Any = importlib.import_module("casadi")


def rates(state: Any, controls: Any) -> Any:
    qw, qx, qy, qz, vx, vy, vz, wx, wy, wz = casadi.vertsplit(state)[3:]
    u0, u1, u2, u3 = casadi.vertsplit(controls)
    lift = (u0 + u1 + u2 + u3) / 0.8
    return casadi.vertcat(
        vx,
        vy,
        vz,
        -0.5 * (qx * wx + qy * wy + qz * wz),
        0.5 * (qw * wx + qy * wz - qz * wy),
        0.5 * (qw * wy - qx * wz + qz * wx),
        0.5 * (qw * wz + qx * wy - qy * wx),
        2 * (qx * qz + qw * qy) * lift - 0.1 * vx,
        2 * (qy * qz - qw * qx) * lift - 0.1 * vy,
        (1 - 2 * (qx * qx + qy * qy)) * lift - 0.1 * vz - 9.81,
        (0.17 * (u1 - u3) - 0.003 * wy * wz) / 0.0045,
        (0.17 * (u2 - u0) + 0.0035 * wx * wz) / 0.005,
        (0.016 * (u0 - u1 + u2 - u3) - 0.0005 * wx * wy) / 0.008,
    )


def main() -> None:
    state, controls, dt = casadi.SX.sym("state", 13), casadi.SX.sym("controls", 4), 0.02
    k1 = rates(state, controls)
    k2 = rates(state + dt / 2 * k1, controls)
    k3 = rates(state + dt / 2 * k2, controls)
    k4 = rates(state + dt * k3, controls)
    following = state + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    results = [following, casadi.jacobian(following, state), casadi.jacobian(following, controls)]
    generator = casadi.CodeGenerator("quadrotor.c")
    generator.add(casadi.Function("quadrotor", [state, controls], results, {"cse": True}))
    generator.generate(sys.argv[1] + "/")


if __name__ == "__main__":
    main()
