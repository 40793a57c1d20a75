# For --software-deployment-method conda. The script beside this file installs the library.
channels: [conda-forge]
dependencies: [python=3.11, pip]
