"""Files that ship with nbmail, installed as the package nbmail.resources."""
