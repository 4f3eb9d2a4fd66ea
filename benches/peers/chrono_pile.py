"""Drops a pile into a bin for one second with Chrono's hard contact.

benches/src/peers/engines.rs describes the input and output.
"""

import math
import sys

import pychrono as ch  # type: ignore[import-not-found]

DENSITY = 1.0


def main() -> None:
    are_cubes = sys.argv[1] == "cubes"
    side, height, gravity, friction, step, sweeps = map(float, sys.argv[2:])
    rows = [[float(cell) for cell in line.split(",")] for line in sys.stdin.readlines()[1:]]

    system = ch.ChSystemNSC()
    system.SetCollisionSystemType(ch.ChCollisionSystem.Type_BULLET)
    system.SetNumThreads(1, 1, 1)
    system.SetGravitationalAcceleration(ch.ChVector3d(0, 0, -gravity))
    system.SetSolverType(ch.ChSolver.Type_PSOR)
    system.GetSolver().AsIterative().SetMaxIterations(int(sweeps))
    # Its default of 0.6 m/s, scaled as gravity is.
    system.SetMaxPenetrationRecoverySpeed(0.6 * gravity / 9.81)
    # Over what gravity does in a step. Left at its default, it leaves overlaps of several percent.
    system.SetMinBounceSpeed(2 * gravity * step)
    # For bodies of about a metre.
    ch.ChCollisionModel.SetDefaultSuggestedEnvelope(0.025)
    ch.ChCollisionModel.SetDefaultSuggestedMargin(0.01)
    material = ch.ChContactMaterialNSC()
    material.SetFriction(friction)

    # Thick slabs, so that nothing is squeezed through.
    out = 1.5 * side
    for center in [(out, 0, 0), (-out, 0, 0), (0, out, 0), (0, -out, 0), (0, 0, -height)]:
        slab = ch.ChBodyEasyBox(2 * side, 2 * side, 2 * height, DENSITY, False, True, material)
        slab.SetPos(ch.ChVector3d(*center))
        slab.SetFixed(True)
        system.Add(slab)
    bodies = []
    for x, y, z, *rotation, radius in rows:
        if are_cubes:
            body = ch.ChBodyEasyBox(*[2 * radius / math.sqrt(3)] * 3, DENSITY, False, True, material)
        else:
            body = ch.ChBodyEasySphere(radius, DENSITY, False, True, material)
        body.SetPos(ch.ChVector3d(x, y, z))
        body.SetRot(ch.ChQuaterniond(*rotation))
        system.Add(body)
        bodies.append((body, radius))
    for _ in range(round(1 / step)):
        system.DoStepDynamics(step)
    for body, radius in bodies:
        at, turn = body.GetPos(), body.GetRot()
        print(at.x, at.y, at.z, turn.e0, turn.e1, turn.e2, turn.e3, radius, sep=",")


main()
