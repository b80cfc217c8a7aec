"""`beacon memory semantic`."""

import json

import click

from beacon_core import BeaconError, Environment
from beacon_recall_semantic import locations
from beacon_recall_semantic.loading import load_encoder

_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.command()
@click.option("--force", is_flag=True, help="Download it even if a working copy is here.")
@_json_option
@click.pass_obj
def download(environment: Environment, force: bool, as_json: bool) -> None:
    from beacon_recall_semantic.fetch import fetch_model, is_downloaded

    if chosen := locations.chosen_folder(environment):
        click.echo(f"warning: recall uses {chosen} instead, for as long as your settings name it", err=True)
    needed = force or not is_downloaded(environment)
    if needed:
        if not as_json:
            click.echo(f"Downloading {locations.MODEL} (24 MB)...", err=True)
        fetch_model(environment)
    folder = locations.download_folder(environment)
    if as_json:
        click.echo(json.dumps({"model": locations.MODEL, "folder": str(folder), "downloaded": needed}))
    else:
        click.echo(f"{locations.MODEL} is {'now' if needed else 'already'} in {folder}")


@click.command()
@_json_option
@click.pass_obj
def status(environment: Environment, as_json: bool) -> None:
    folder = locations.chosen_folder(environment) or locations.download_folder(environment)
    vectors = locations.vector_folder(environment)
    problem = ""
    try:
        load_encoder(environment)
    except BeaconError as error:
        problem = str(error)
    if as_json:
        data = {"ready": not problem, "problem": problem, "folder": str(folder), "vector_folder": str(vectors)}
        click.echo(json.dumps(data))
    else:
        click.echo(f"Recall uses keywords only: {problem}" if problem else "Recall uses meaning and keywords.")
        click.echo(f"Model:   {folder}\nVectors: {vectors}")
