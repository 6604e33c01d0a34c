from bench.driver.results import Measurement


def timed(*samples, case="toy/a", contender="ksc", quantity="time"):
    return Measurement(case, 1, contender, list(samples), quantity)


def cells(text, first):
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines())
    return [row[1:] for row in rows if row and row[0] == first]
