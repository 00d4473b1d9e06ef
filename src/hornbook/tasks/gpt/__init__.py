"""What GPT does besides modelling language: chatting and classifying."""
